"""Sources that cannot wait for their reader: SoapySDR radios and ZeroMQ streams."""
