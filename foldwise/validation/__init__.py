"""The gate on the data. The only importer of Great Expectations."""

import os

os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
