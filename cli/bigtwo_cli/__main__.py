import sys

from bigtwo_cli.main import main

sys.exit(main())
