import sys

from csmt.cli.main import main

sys.exit(main())
