package harness

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/contract"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

type crd = apiextensionsv1.CustomResourceDefinition

const (
	contractLabelPrefix = "cluster.x-k8s.io/v1"
	standInAnnotation   = "capiwasm.example.com/stand-in"
)

// InstallCRDs installs the CRDs in the files and waits until they are served. One without contract labels gets them:
// its version v1beta2 has contract v1beta2, and any other v1beta1. Only kinds whose webhooks run here are converted
// between versions; of the others, use the stored version.
func (m *Management) InstallCRDs(t testing.TB, paths ...string) {
	t.Helper()
	m.crdChanges.Lock()
	defer m.crdChanges.Unlock()
	must(t, m.installCRDFiles(paths))
}

// InstallStandIns installs a CRD with no schema and no webhook for each of the objects' kinds that is not served yet,
// and for a template also for the kind that is made from it. Contracts are as for [Management.InstallCRDs].
//
// CRDs belong to the whole cluster, and Cluster API reads a kind in its newest version. Tests that use one kind in
// different versions can therefore disturb each other, and should not share a cluster.
func (m *Management) InstallStandIns(t testing.TB, objects ...*Object) {
	t.Helper()
	m.crdChanges.Lock()
	defer m.crdChanges.Unlock()
	missing := map[string]*crd{}
	for _, object := range objects {
		template := object.GroupVersionKind()
		concrete := template.GroupVersion().WithKind(strings.TrimSuffix(template.Kind, "Template"))
		for _, kind := range []schema.GroupVersionKind{template, concrete} {
			if _, err := m.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); !meta.IsNoMatchError(err) {
				must(t, err)
				continue
			}
			name := contract.CalculateCRDName(kind.Group, kind.Kind)
			if missing[name] == nil {
				missing[name] = newStandIn(name, kind)
				must(t, client.IgnoreNotFound(m.Client.Get(t.Context(), client.ObjectKey{Name: name}, missing[name])))
			}
			if !metav1.HasAnnotation(missing[name].ObjectMeta, standInAnnotation) {
				t.Fatalf("the CRD %s does not serve %s", name, kind.Version)
			}
			addSchemalessVersion(missing[name], kind.Version)
		}
	}
	must(t, m.installCRDs(slices.Collect(maps.Values(missing))))
}

func newStandIn(name string, kind schema.GroupVersionKind) *crd {
	plural, _, _ := strings.Cut(name, ".")
	return &crd{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{standInAnnotation: ""}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural},
			Scope: apiextensionsv1.NamespaceScoped,
		},
	}
}

func addSchemalessVersion(standIn *crd, name string) {
	versions := &standIn.Spec.Versions
	if slices.ContainsFunc(*versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == name }) {
		return
	}
	anything := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	*versions = append(*versions, apiextensionsv1.CustomResourceDefinitionVersion{
		Name:         name,
		Served:       true,
		Storage:      len(*versions) == 0,
		Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anything},
		Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
	})
	standIn.Labels = contractLabels(standIn)
}

func contractLabels(definition *crd) map[string]string {
	labels := map[string]string{}
	for _, version := range definition.Spec.Versions {
		label := contractLabelPrefix + "beta1"
		if version.Name == "v1beta2" {
			label = contractLabelPrefix + "beta2"
		}
		if version.Served {
			labels[label] = strings.TrimPrefix(labels[label]+"_"+version.Name, "_")
		}
	}
	return labels
}

func (m *Management) installOwnCRDs() error {
	source, err := clusterAPISource()
	if err != nil {
		return err
	}
	var paths []string
	for _, provider := range m.providers() {
		all, err := filepath.Glob(filepath.Join(source, provider, "config/crd/bases/*.yaml"))
		if err != nil {
			return err
		}
		paths = append(paths, slices.DeleteFunc(all, isLeftOut)...)
	}
	return m.installCRDFiles(append(paths, m.options.CRDs...))
}

// installCRDFiles lets a later CRD replace an earlier one of the same name.
func (m *Management) installCRDFiles(paths []string) error {
	objects, err := readManifests(paths...)
	if err != nil {
		return err
	}
	byName := map[string]*crd{}
	for _, object := range objects {
		definition, err := convert[crd](object)
		if err != nil {
			return err
		}
		isContractLabel := func(label string) bool { return strings.HasPrefix(label, contractLabelPrefix) }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(definition.Labels)), isContractLabel) {
			for label, versions := range contractLabels(definition) {
				metav1.SetMetaDataLabel(&definition.ObjectMeta, label, versions)
			}
		}
		definition.Spec.Conversion = m.conversionOf(definition)
		byName[definition.Name] = definition
	}
	return m.installCRDs(slices.Collect(maps.Values(byName)))
}

func (m *Management) conversionOf(definition *crd) *apiextensionsv1.CustomResourceConversion {
	kind := schema.GroupVersionKind{Group: definition.Spec.Group, Version: clusterv1.GroupVersion.Version, Kind: definition.Spec.Names.Kind}
	if !scheme.Recognizes(kind) || strings.HasPrefix(kind.Kind, "Kubeadm") && !m.options.Kubeadm {
		return nil
	}
	webhooks := m.environment.WebhookInstallOptions
	return conversionAt(fmt.Sprintf("https://%s:%d", loopback, webhooks.LocalServingPort), webhooks.LocalServingCAData)
}

func (m *Management) installCRDs(definitions []*crd) error {
	if len(definitions) == 0 {
		return nil
	}
	if _, err := envtest.InstallCRDs(m.Config(), envtest.CRDInstallOptions{CRDs: definitions, MaxTime: patience}); err != nil {
		return err
	}
	// Clients find kinds through aggregated discovery, which lags behind the list that envtest waits for.
	return poll(func() error {
		for _, definition := range definitions {
			for _, version := range definition.Spec.Versions {
				kind := schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}
				if _, err := m.Client.RESTMapper().RESTMapping(kind, version.Name); version.Served && err != nil {
					return err
				}
			}
		}
		return nil
	})
}
