import sys

from tfpicpac.cli import main

sys.exit(main())
