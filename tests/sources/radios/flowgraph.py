"""A GNU Radio flowgraph, run by the system's Python: samples that count, into a ZMQ PUB Sink."""

import sys

from gnuradio import blocks, gr, zeromq

address, pass_tags, key = sys.argv[1], sys.argv[2] == "tags", sys.argv[3]
tag = gr.tag_utils.python_to_tag([5000, gr.pmt.intern("rx_freq"), gr.pmt.from_double(2.45e9), gr.pmt.PMT_F])
source = blocks.vector_source_c([complex(n, -n) for n in range(100_000)], True, 1, [tag])
sink = zeromq.pub_sink(gr.sizeof_gr_complex, 1, address, 100, pass_tags, -1, key)
graph = gr.top_block()
graph.connect(source, blocks.throttle(gr.sizeof_gr_complex, 1e6), sink)
graph.start()
sys.stdin.read()
graph.stop()
graph.wait()
