pytest_plugins = ["tests.support.service", "tests.support.commands"]
