package topologymutation

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"capiwasm/internal/jsontext"
)

// sharingDecoder decodes the template that the pools of a class share once, and copies it for each. Since v1.14, Cluster
// API gives each pool's template its own labels and annotations, so those are read apart.
type sharingDecoder struct {
	decoder runtime.Decoder
	seen    map[string]decoded
}

type decoded struct {
	template runtime.Object
	err      error
}

func (d sharingDecoder) decode(text string, into runtime.Object) (runtime.Object, error) {
	shared, labels, annotations := split(text)
	if earlier, ok := d.seen[shared]; ok && into == nil {
		if earlier.err != nil {
			return nil, earlier.err
		}
		template := earlier.template.DeepCopyObject()
		template.(metav1.Object).SetLabels(labels)
		template.(metav1.Object).SetAnnotations(annotations)
		return template, nil
	}

	template, _, err := d.decoder.Decode([]byte(text), nil, into)
	if err != nil {
		if runtime.IsNotRegisteredError(err) {
			d.seen[shared] = decoded{err: err}
		}
		return nil, err
	}
	// If decoding added a label, setting the next template's labels would lose it.
	meta, ok := template.(metav1.Object)
	if ok && into == nil && maps.Equal(meta.GetLabels(), labels) && maps.Equal(meta.GetAnnotations(), annotations) {
		d.seen[shared] = decoded{template: template}
	}
	return template.DeepCopyObject(), nil
}

// split gives a template's labels and annotations, and a text that stands for all the rest.
func split(template string) (rest string, labels, annotations map[string]string) {
	var shared jsontext.Builder
	shared.Grow(len(template))
	for _, member := range jsontext.ParseObject(template).Members {
		if member.Name != "metadata" {
			shared.Add(member.Quoted, member.Value)
			continue
		}
		var metadata jsontext.Builder
		for _, field := range jsontext.ParseObject(member.Value).Members {
			switch field.Name {
			case "labels":
				labels = stringMap(field.Value)
			case "annotations":
				annotations = stringMap(field.Value)
			default:
				metadata.Add(field.Quoted, field.Value)
			}
		}
		shared.Add(member.Quoted, metadata.Finish())
	}
	return shared.Finish(), labels, annotations
}

func stringMap(object string) map[string]string {
	if !jsontext.IsObject(object) {
		return nil
	}
	values := map[string]string{}
	for _, member := range jsontext.ParseObject(object).Members {
		values[member.Name] = jsontext.String(member.Value)
	}
	return values
}
