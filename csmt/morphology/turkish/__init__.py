"""Turkish morphology: analysis, disambiguation, segments for translation, and words from segments."""
