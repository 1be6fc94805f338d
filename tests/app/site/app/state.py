DOCS = "manual"
orders = []
