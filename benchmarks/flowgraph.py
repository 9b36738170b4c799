"""The GNU Radio peer. The system's Python runs this, and answers each line of JSON with one run's timing."""

import json
import sys
import time

import numpy as np
from gnuradio import blocks, fft, gr


def run(path: str, format: str, size: int, frames: int, stages: list[int], buffer: int, output: str) -> dict:
    """Sum the power of `frames` frames, in `stages`, through buffers that hold `buffer` frames.

    It has no window and no shift, and leaves the scaling to its caller. Building the graph is not timed.
    """
    if format == "cf32":
        chain = [(blocks.file_source(gr.sizeof_gr_complex * size, path), 1)]
    else:
        width, convert = {
            "ci8": (gr.sizeof_char, blocks.interleaved_char_to_complex),
            "ci16": (gr.sizeof_short, blocks.interleaved_short_to_complex),
        }[format]
        chain = [
            (blocks.file_source(2 * width, path), size),
            (convert(True), size),
            (blocks.stream_to_vector(gr.sizeof_gr_complex, size), 1),
        ]
    chain += [(fft.fft_vcc(size, True, [], False, 1), 1), (blocks.complex_to_mag_squared(size), 1)]
    for block, items_per_frame in chain:
        block.set_min_output_buffer(buffer * items_per_frame)
    assert np.prod(stages) == frames
    sums, sink = (
        [blocks.integrate_ff(stage, size) for stage in stages],
        blocks.vector_sink_f(size, 256 * size),
    )
    graph = gr.top_block()
    graph.connect(*(block for block, _ in chain), *sums, sink)
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    graph.run()
    timing = {"wall": time.perf_counter() - wall_s, "cpu": time.process_time() - cpu_s}
    np.save(output, np.array(sink.data(), np.float32).reshape(-1, size))
    return timing


if __name__ == "__main__":
    print("=", json.dumps(gr.version()), flush=True)
    for line in sys.stdin:
        print("=", json.dumps(run(**json.loads(line))), flush=True)
