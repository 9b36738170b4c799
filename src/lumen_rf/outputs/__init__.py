"""Where events go: a file, an MQTT broker, TAK or a webhook, each named by a URL."""

from lumen_rf.outputs.base import Output, Site
from lumen_rf.outputs.opening import open_output

__all__ = ["Output", "Site", "open_output"]
