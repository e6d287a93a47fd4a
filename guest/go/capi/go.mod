// The packages of the SDK that import Kubernetes. They use the releases of Cluster API, apimachinery and logr that the
// plugin's own go.mod names. None is required here, since Cluster API's types are in one module up to v1.13 and in
// another from v1.14, and requiring either would break a plugin that has the other.
module capiwasm/capi

go 1.26

require capiwasm v0.0.0

replace capiwasm => ../
