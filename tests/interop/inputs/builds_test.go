package inputs

import (
	"encoding/base64"
	"strings"
	"testing"
)

const (
	helmInputs    = "classes, {helm: {chart: charts/cluster, values: clusters/eu.yaml, release: eu}}"
	clusterInHelm = "charts/cluster/templates/cluster.yaml"
)

func TestOverlaysBelowAFolderAreBuiltAndTheirBaseIsNotRead(t *testing.T) {
	r := example(t, "kustomize", nil)
	r.edit("overlays/prod/size.yaml", "20", "0")
	r.expect("prod/shop=removed staging/shop=unchanged")
	r.edit("overlays/prod/size.yaml", "replace", "explode")
	r.expect("prod/shop=unknown staging/shop=unchanged kustomization/./overlays/prod=refused")
}

func TestFindingsPointToTheSourceFile(t *testing.T) {
	r := example(t, "kustomize", nil)
	r.edit("base/cluster.yaml", "class: worker", "class: wroker")
	r.says("capiwasm render overlays/prod/kustomization.yaml", "base/cluster.yaml:12:")
}

func TestSameAsTellsTwoOverlaysOfOneBaseApart(t *testing.T) {
	r := example(t, "kustomize", files{
		"overlays/staging/kustomization.yaml": "namespace: prod\nresources: [../../base]\n",
		"a.test.yaml":                         "version: 1\ninputs: [overlays/prod]\ntests: [{name: a, expect: [{sameAs: [overlays/staging]}]}]\n",
	})
	r.says("capiwasm test; echo status $?", "replicas", "status 1")
}

func TestARemoteBaseMattersOnlyWhereItIsChanged(t *testing.T) {
	url, _ := trap(t)
	r := example(t, "kustomize", files{
		"capiwasm.yaml":          config("{kustomize: .}"),
		"kustomization.yaml":     "resources: [overlays/staging, dns]\n",
		"dns/kustomization.yaml": "namespace: dns\nresources: ['" + url + "/dns.yaml']\n",
	})
	r.edit("base/cluster.yaml", "node-1", "node-2")
	r.expect("staging/shop=replaced")
	r.edit("dns/kustomization.yaml", "namespace: dns", "namespace: other")
	r.expect("staging/shop=replaced kustomization/./=unknown")
}

func TestAnUnstableChartGivesNoFalseVerdict(t *testing.T) {
	for name, expression := range map[string]string{
		"random": `randAlphaNum 8`,
		"hidden": `include (print "na" "me") .`,
		"lookup": `include "stored" .`,
		"date":   `now | date "y2006"`,
	} {
		t.Run(name, func(t *testing.T) {
			r := example(t, "helm", files{
				"capiwasm.yaml": config(helmInputs),
				"charts/cluster/templates/_names.tpl": `{{ define "name" }}{{ uuidv4 }}{{ end }}` +
					`{{ define "stored" }}{{ (lookup "v1" "ConfigMap" "a" "b").data | default "none" }}{{ end }}`,
				clusterInHelm: strings.Replace(exampleFile(t, "helm/"+clusterInHelm), "{{ .Values.image }}", "x{{ "+expression+" }}", 1),
			})
			r.expect("default/eu=unchanged")
			r.edit("clusters/eu.yaml", "12", "13")
			r.expect("default/eu=unknown")
		})
	}
}

func TestAClusterThatAChartGivesOnlyInAClusterIsNotAbsent(t *testing.T) {
	r := example(t, "helm", files{"capiwasm.yaml": config(helmInputs)})
	condition := `{{ if .Capabilities.APIVersions.Has "cluster.x-k8s.io/v1beta2" }}`
	r.write(files{clusterInHelm: condition + "\n" + exampleFile(t, "helm/"+clusterInHelm) + "{{ end }}\n"})
	r.expect("default/eu=unknown chart/./charts/cluster (release eu)=unknown")
}

func TestADependencyComesFromTheRepositoryOrFromAnEarlierDownload(t *testing.T) {
	url, _ := trap(t)
	wrapper := "apiVersion: v2\nname: site\nversion: 1.0.0\ndependencies: [{name: cluster, version: 1.0.0, repository: '%'}]\n"
	r := example(t, "helm", files{
		"capiwasm.yaml":      config("classes, {helm: {chart: local, release: eu}}, {helm: {chart: remote, release: us}}"),
		"local/Chart.yaml":   strings.Replace(wrapper, "%", "file://../charts/cluster", 1),
		"remote/Chart.yaml":  strings.Replace(wrapper, "%", url, 1),
		"remote/values.yaml": "cluster: {image: node-1}\n",
	})
	r.write(files{"local/values.yaml": "cluster: {image: node-2}\n", "remote/values.yaml": "cluster: {image: node-2}\n"})
	r.expect("default/eu=replaced chart/./remote (release us)=unknown")
	r.run("mkdir remote/charts && tar -czf remote/charts/cluster-1.0.0.tgz -C charts cluster")
	r.expect("default/eu=replaced default/us=replaced")
}

func TestFluxAppliesPatchesAndPostRenderers(t *testing.T) {
	r := example(t, "flux", files{"capiwasm.yaml": config("{flux: management}")})
	patch := `[{target: {kind: Cluster}, patch: '[{"op": "replace", "path": "/spec/topology/variables/0/value", "value": "other"}]'}]`
	r.edit("management/eu.yaml", "  postBuild:", "  patches: "+patch+"\n  postBuild:")
	r.edit("management/us.yaml", "  values:", "  postRenderers: [{kustomize: {patches: "+patch+"}}]\n  values:")
	r.expect("fleet/eu=replaced fleet/us=replaced")
}

func TestFluxFailsOnAConfigInItsPathUnlessThatIsIgnored(t *testing.T) {
	r := example(t, "flux", files{"capiwasm.yaml": config("{flux: management}")})
	r.write(files{"classes/notes.yaml": "owner: platform\n"})
	r.expect("fleet/eu=unknown fleet/us=unknown Kustomization/classes=refused")
	r.write(files{".sourceignore": "notes.yaml\n"})
	r.expect("fleet/eu=unchanged fleet/us=unchanged")
}

func TestAValueThatFluxTakesFromElsewhereIsUnknown(t *testing.T) {
	encrypted := "apiVersion: v1\nkind: Secret\nmetadata: {name: settings, namespace: flux-system}\n" +
		"stringData:\n  IMAGE: ENC[AES256_GCM,data:one]\nsops:\n  mac: ENC[AES256_GCM,data:mac]\n"
	r := example(t, "flux", files{
		"capiwasm.yaml":            config("{flux: management}"),
		"management/settings.yaml": encrypted,
		"management/us.yaml":       "",
		"management/eu.yaml":       strings.Replace(exampleFile(t, "flux/management/eu.yaml"), "ConfigMap", "Secret", 1),
	})
	r.expect("fleet/eu=unchanged")
	r.edit("management/settings.yaml", "data:one", "data:two")
	r.expect("fleet/eu=unknown")
	r.write(files{"management/settings.yaml": "", "stand-ins.env": "IMAGE=node-9\n"})
	r.says("capiwasm render", "${IMAGE} may be in Secret flux-system/settings")
	r.says("capiwasm render --env-file stand-ins.env", "customImage: node-9")
}

func TestWhatIsBuiltFromASecretIsHidden(t *testing.T) {
	secret := func(namespace, key, value string) string {
		return "apiVersion: v1\nkind: Secret\nmetadata: {name: settings, namespace: " + namespace + "}\n" +
			"data: {" + key + ": " + base64.StdEncoding.EncodeToString([]byte(value)) + "}\n---\n"
	}
	secrets := func(value string) string {
		return secret("flux-system", "IMAGE", value) + secret("fleet", "values.yaml", "image: "+value)
	}
	r := example(t, "flux", files{
		"capiwasm.yaml":                  config("{flux: management}"),
		"management/settings.yaml":       secrets("canary-one"),
		"management/eu.yaml":             strings.Replace(exampleFile(t, "flux/management/eu.yaml"), "ConfigMap", "Secret", 1),
		"management/us.yaml":             exampleFile(t, "flux/management/us.yaml") + "  valuesFrom: [{kind: Secret, name: settings}]\n",
		"templates/cluster/cluster.yaml": strings.Replace(exampleFile(t, "flux/templates/cluster/cluster.yaml"), "${IMAGE}", "${IMAGE^^}", 1),
		clusterInHelm:                    strings.Replace(exampleFile(t, "flux/"+clusterInHelm), ".Values.image", "upper .Values.image", 1),
	})
	r.write(files{"management/settings.yaml": secrets("canary-two")})
	if report := r.says("capiwasm diff git:HEAD .", "2 replaced"); strings.Contains(strings.ToLower(report), "canary") {
		t.Errorf("the report shows a secret:\n%s", report)
	}
	r.says("capiwasm diff git:HEAD . --show-values", "CANARY-TWO")
}

func TestArgoCDPassesItsSettingsToKustomizeAndHelm(t *testing.T) {
	application := func(name, source string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name + ", namespace: argocd}\n" +
			"spec:\n  destination: {name: in-cluster, namespace: fleet}\n" +
			"  sources: [{repoURL: &url 'git@git.example.com:platform/fleet.git', ref: own}, {repoURL: *url, " + source + "}]\n---\n"
	}
	r := example(t, "argocd", files{
		"capiwasm.yaml":           config("{argocd: apps}"),
		"plain/cluster.yaml":      exampleFile(t, "kustomize/base/cluster.yaml"),
		"plain/kustomization.yml": "resources: [cluster.yaml]\n",
		"apps/clusters.yaml": application("plain", "path: plain, kustomize: {nameSuffix: -2}") +
			application("eu", "path: charts/cluster, helm: {valueFiles: [$own/clusters/eu/values.yaml], parameters: [{name: image, value: 'a,$ARGOCD_APP_NAME'}]}"),
	})
	r.edit("apps/clusters.yaml", "-2", "'-2'")
	r.says("capiwasm render", "name: shop-2", "replicas: 12", "customImage: a,eu")
}
