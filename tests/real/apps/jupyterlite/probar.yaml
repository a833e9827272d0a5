# With isolation, the kernel talks through Atomics.waitAsync, and JupyterLite throws when an answer comes before the
# wait begins, as it may on a busy machine. Without it, the kernel talks through the service worker.
isolation: "off"
