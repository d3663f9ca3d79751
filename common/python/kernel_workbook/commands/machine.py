import subprocess


def has_gpu() -> bool:
    try:
        cards = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    except OSError:
        return False
    return cards.returncode == 0 and "GPU " in cards.stdout
