capiwasmExport: 1
files: [objects.yaml]
namespaces: [prod]
objects: 6
