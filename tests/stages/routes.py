ROUTES = "/slides/{slide}/stages/  /api/v1/slides/{slide}/stages/"
