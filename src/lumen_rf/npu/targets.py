"""What `export` offers. The command's help reads this, so it imports nothing."""

PLATFORMS = {
    "rk3582": "rk3588",  # A cut-down RK3588 with the same NPU, whose own name the toolkit rejects.
    "rk3588": "rk3588",
    "rk3576": "rk3576",
    "rk3568": "rk3568",
    "rk3566": "rk3566",
}
"""Each target, and what the toolkit compiles for."""
WINDOWS = 400
"""About how many windows an export is checked on."""
