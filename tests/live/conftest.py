from tests.sources.radios.driver import soapy  # noqa: F401
