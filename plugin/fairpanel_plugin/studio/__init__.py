"""The gateway to Label Studio. Only this package uses the SDK, which takes seconds to import."""
