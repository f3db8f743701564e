class Refused(Exception):
    """An action that cannot be done as things stand. The message is written for the user.

    The API answers 409 with `detail` and `code`.
    """

    def __init__(self, message: object, code: str = "refused") -> None:
        super().__init__(message)
        self.code = code
