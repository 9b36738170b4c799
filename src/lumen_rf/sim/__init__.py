"""A simulator of drone links, their neighbours, the channel and the receiver, at IQ level."""
