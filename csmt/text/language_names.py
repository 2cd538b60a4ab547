"""Other ways in which people write a language's two-letter code."""

_TABLE = """
ar ara arb arabic arabe arapça العربية عربي
az aze azerbaijani
bg bul bulgarian
ca cat catalan català
cs ces cze czech čeština
da dan danish dansk
de deu ger german deutsch allemand almanca
el ell gre greek
en eng english anglais englisch inglés ingilizce الإنجليزية الانجليزية إنجليزي
es spa spanish español espagnol ispanyolca
fa fas pes persian farsi فارسی
fi fin finnish suomi
fr fra fre french français französisch fransızca الفرنسية
he heb hebrew
hi hin hindi
hu hun hungarian magyar
id ind indonesian
it ita italian italiano
ja jpn japanese 日本語
ko kor korean 한국어
ku kur kurdish
nl nld dut dutch nederlands
pl pol polish polski
pt por portuguese português
ro ron rum romanian
ru rus russian русский
sv swe swedish svenska
sw swa swh swahili kiswahili
th tha thai
tr tur turkish türkçe turkce turc türkisch التركية
uk ukr ukrainian українська
ur urd urdu
vi vie vietnamese
zh zho chi cmn chinese 中文
"""

CODES = {name: names[0] for names in map(str.split, _TABLE.splitlines()) for name in names}
