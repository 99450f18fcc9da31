"""Reading whole HTTP responses."""


def code_of(response):
    """The first error's code, or None if there is no error."""
    return response.json["errors"][0]["extensions"]["code"] if "errors" in response.json else None


def fault_of(response):
    [error] = response.json["errors"]
    return response.status_code, error["extensions"]["code"], error["extensions"].get("field")
