"""`python -m tool_slimmer`."""

from .cli import main

raise SystemExit(main())
