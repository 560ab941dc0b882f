"""Looking for text where a query would not find it."""


def files_holding(folder, text):
    return {
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if path.is_file() and text.encode() in path.read_bytes()
    }
