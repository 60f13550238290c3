"""How every peer starts and stops its kernels."""

import os
from pathlib import Path

from traitlets.config import Config


def settings() -> Config:
    config = Config()
    config.NotebookClient.shutdown_kernel = "immediate"
    # Kernels that start side by side now and then pick the same TCP port, and one of them dies.
    config.KernelManager.transport = "ipc"
    config.KernelManager.ip = str(Path(__file__).with_name(str(os.getpid())))
    return config
