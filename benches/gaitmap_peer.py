"""Prints the least CPU time that gaitmap takes to find strides and their events in a file of two feet."""

import sys
import time

import pandas as pd
from gaitmap.event_detection import HerzerEventDetection
from gaitmap.stride_segmentation import BarthDtw
from gaitmap.utils.coordinate_conversion import convert_to_fbf

RATE_HZ = 204.8
samples = pd.read_csv(sys.argv[1], header=[0, 1], index_col=0)


def once() -> float:
    start = time.process_time()
    feet = convert_to_fbf(samples, left_like="left_", right_like="right_")
    strides = BarthDtw().segment(feet, sampling_rate_hz=RATE_HZ).stride_list_
    HerzerEventDetection().detect(feet, strides, sampling_rate_hz=RATE_HZ)
    return time.process_time() - start


print(min(once() for _ in range(4)))
