#!/bin/sh
# Makes an environment for the peers that do not run on TensorFlow: DALI, FFCV, TurboLoader, torchvision, timm and
# OpenCV with Albumentations.
#
#     benchmarks/setup_peers.sh FOLDER        then:  python benchmarks/run.py PHOTOS --peers-python FOLDER/bin/python
#
# FFCV is compiled against OpenCV and TurboJPEG, which come from Debian or Ubuntu here.
set -eu
folder=${1:?usage: setup_peers.sh FOLDER}

if ! pkg-config --exists opencv4 libturbojpeg 2>/dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -q
    $as_root apt-get install -qy --no-install-recommends libopencv-dev libturbojpeg0-dev pkg-config
fi

"${PYTHON:-python3}" -m venv "$folder"
install() { "$folder/bin/python" -m pip install -q "$@"; }
install torch==2.14.1 torchvision==0.29.1 timm
# FFCV's own list of requirements would bring a second OpenCV, so they are named here.
install nvidia-dali-cuda120 albumentations "opencv-python-headless<4.12" pillow numba setuptools wheel \
    tqdm psutil terminaltables pytorch_pfn_extras fastargs assertpy pandas pycocotools turboloader
install --no-build-isolation --no-deps ffcv
