import os
import tempfile

import jax

jax.config.update("jax_num_cpu_devices", 4)
CACHE = tempfile.TemporaryDirectory()
os.environ["XUNET_CACHE"] = CACHE.name
