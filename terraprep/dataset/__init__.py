"""The dataset folder format, which can be read and written without GDAL."""

# For the baselines, which import nothing else of terraprep.
from terraprep.errors import TerraprepError as TerraprepError
from terraprep.errors import errors_as_messages as errors_as_messages
from terraprep.errors import os_errors_explained as os_errors_explained
from terraprep.sampling import spread as spread
from terraprep.wording import in_brief as in_brief
