version: 1
profiles: [acme.yaml]
providers: {acme: v1.4.2}
