ROUTES = ""
