//! What `manifests` prints for the webhook.

use super::*;
use crate::support::Finished;

fn run(config: &str, fleet: &Manifests) -> Finished {
    let folder = Folder::new();
    folder
        .write("fleet.yaml", fleet.text())
        .write("policies.yaml", POLICIES)
        .write("capiwasm.yaml", config);
    folder.run(&[
        "manifests",
        "--image=registry.example.com/capiwasm:1",
        "-o=json",
    ])
}

fn objects(config: &str) -> Manifests {
    let list = run(&format!("{config}inputs: [fleet.yaml]\n"), &stored())
        .expect(0, &[])
        .json();
    Manifests(list["items"].as_array().unwrap().clone())
}

#[test]
fn the_webhook_only_reads_and_leaves_the_hooks_as_they_were() {
    let all = objects(ENFORCE);
    let mut hooks = all.clone();
    let data = &mut hooks.object("ConfigMap")["data"];
    data.as_object_mut()
        .unwrap()
        .retain(|file, _| file == "capiwasm.yaml");
    let alone = objects("version: 1\n");
    assert_eq!(hooks.0[..alone.0.len()], alone.0);

    let pod = &last(&all, "Deployment")["spec"]["template"]["spec"];
    assert_eq!(
        pod["serviceAccountName"],
        last(&all, "ServiceAccount")["metadata"]["name"]
    );
    let infrastructure = "infrastructure.cluster.x-k8s.io";
    let role = last(&all, "ClusterRole");
    let rules = role["rules"].as_array().unwrap();
    let grants: Vec<_> = rules
        .iter()
        .map(|rule| json!([rule["verbs"], rule["resources"]]))
        .collect();
    assert_eq!(
        json!(grants),
        json!([
            [["list"], ["clusters"]],
            [["get", "list"], ["clusterclasses"]],
            [["get"], ["kubeadmconfigtemplates"]],
            [["get"], ["kubeadmcontrolplanetemplates"]],
            [
                ["get"],
                ["sampleclustertemplates", "samplemachinetemplates"]
            ],
            [["get"], ["customresourcedefinitions"]],
        ])
    );
    let crds = rules[5]["resourceNames"].as_array().unwrap();
    assert!(crds.contains(&json!(format!("sampleclusters.{infrastructure}"))));

    for (config, policy) in [(WARN, "Ignore"), (ENFORCE, "Fail")] {
        let configuration = last(&objects(config), "ValidatingWebhookConfiguration");
        let webhooks = configuration["webhooks"].as_array().unwrap().iter();
        let found = webhooks.map(|one| json!([one["failurePolicy"], one["timeoutSeconds"]]));
        assert_eq!(
            Value::from_iter(found),
            json!([[policy, 10], [policy, 25], [policy, 25]])
        );
    }
}

#[test]
fn the_config_map_gives_the_webhook_its_policies_and_no_offline_address() {
    let extension = "extensions: [{name: other, url: 'https://127.0.0.1:1'}]\n";
    let config_map = last(&objects(&format!("{ENFORCE}{extension}")), "ConfigMap");
    let folder = Folder::new();
    for (file, text) in config_map["data"].as_object().unwrap() {
        folder.write(file, text.as_str().unwrap());
    }
    let config = config_map["data"]["admit.yaml"].as_str().unwrap();
    assert!(!config.contains("127.0.0.1"), "{config}");
    let webhook = Webhook::in_folder(folder, config, &stored());
    assert_denied(
        &webhook.apply(last(&stored().sized("large"), "Cluster")),
        "budget",
    );
}

#[test]
fn the_templates_must_be_known_and_be_templates() {
    let fleet = stored();
    run("version: 1\nadmission:\n", &fleet).expect(2, &["admission.templates"]);
    for resource in ["secrets", "'*.cluster.x-k8s.io'", "'mytemplates.*'"] {
        let config = format!("version: 1\nadmission: {{templates: [{resource}]}}\n");
        run(&config, &fleet).expect(2, &["is not a resource of templates", "capiwasm.yaml:2"]);
    }
    let wildcard = fleet.replacing("bootstrap.cluster.x-k8s.io", "*");
    run("version: 1\nadmission:\ninputs: [fleet.yaml]\n", &wildcard)
        .expect(1, &["is not a resource"]);
}
