import sys

from forge_hooks.cli.main import main

sys.exit(main())
