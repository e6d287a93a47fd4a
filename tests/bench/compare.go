package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

func serving(source string) func() *server {
	return func() *server { return startCapiwasm("--plugin", "quickstart="+source) }
}

// patchedSpecs applies a server's answer as Cluster API would, and gives each template's spec by uid.
func patchedSpecs(start func() *server, body []byte) map[string]any {
	s := start()
	defer s.stop()
	c := dial(s, "quickstart", body)
	defer c.connection.Close()
	var request, response struct {
		Items []struct {
			UID    string
			Object json.RawMessage
			Patch  []byte
		}
	}
	check(json.Unmarshal(body, &request))
	check(json.Unmarshal(c.call(), &response))
	templates, specs := map[string][]byte{}, map[string]any{}
	for _, item := range request.Items {
		templates[item.UID] = item.Object
	}
	for _, item := range response.Items {
		templates[item.UID] = must(must(jsonpatch.DecodePatch(item.Patch)).Apply(templates[item.UID]))
	}
	for uid, template := range templates {
		var patched struct{ Spec any }
		check(json.Unmarshal(template, &patched))
		specs[uid] = patched.Spec
	}
	return specs
}

func assertSameAsPeer(source string, body []byte) {
	ours := patchedSpecs(serving(source), body)
	for uid, theirs := range patchedSpecs(startPeer, body) {
		if !reflect.DeepEqual(theirs, ours[uid]) {
			log.Panicf("%s and the peer differ on %s:\n%v\n%v", source, uid, ours[uid], theirs)
		}
	}
}

func comparePeer() {
	for _, s := range sizes {
		assertSameAsPeer(*rustPlugin, s.request())
	}
	heading("Beside the Go extension (ours / the peer's, then how many times better)",
		"Request", "Connections", "CPU, ms", "p50, ms", "p99, ms", "Calls a second", "Peak MiB")
	var bars []bar
	for _, s := range sizes {
		body := s.request()
		name := fmt.Sprintf("%s, %d KB", s.name, len(body)/1000)
		for _, connections := range []int{1, 16, 50} {
			both := measure(load{serving(*rustPlugin), "quickstart", body, connections}, load{startPeer, "quickstart", body, connections})
			ours, theirs := both[0], both[1]
			less := func(ours, theirs float64) string { return pair(ours, theirs, theirs/ours) }
			row("%s | %d | %s | %s | %s | %s | %s", name, connections,
				less(ms(ours.cpu), ms(theirs.cpu)), less(ms(ours.p50), ms(theirs.p50)), less(ms(ours.p99), ms(theirs.p99)),
				pair(ours.perSecond, theirs.perSecond, ours.perSecond/theirs.perSecond), less(ours.peakMiB, theirs.peakMiB))
			if connections == 16 {
				bars = append(bars, bar{name, ours, theirs})
			}
		}
	}
	if *chart != "" {
		drawChart(*chart, bars)
	}
}

// measureBounds gives the two ends for a Rust plugin: pools that share no edit, and a hook that does nothing at all.
func measureBounds() {
	heading("Rust plugins at best and at worst (CPU in ms on 16 connections: ours / the peer's, then how many times less)",
		"Call", "2 pools", "20 pools", "200 pools")
	var differing, empty []string
	for _, s := range sizes {
		body, different := s.request(), withDifferentPools(s.request())
		// The plugin has no validation, so that hook costs what every call must: the exchange, the request and an instance.
		forValidation := bytes.Replace(body, []byte("GeneratePatchesRequest"), []byte("ValidateTopologyRequest"), 1)
		assertSameAsPeer(*rustPlugin, different)
		differing = append(differing, timesLessCPU(different, different))
		empty = append(empty, timesLessCPU(forValidation, body))
	}
	row("No two templates are alike | %s", strings.Join(differing, " | "))
	row("A hook that does nothing, beside the peer's whole job | %s", strings.Join(empty, " | "))
}

func timesLessCPU(ourBody, theirBody []byte) string {
	both := measure(load{serving(*rustPlugin), "quickstart", ourBody, 16}, load{startPeer, "quickstart", theirBody, 16})
	ours, theirs := ms(both[0].cpu), ms(both[1].cpu)
	return pair(ours, theirs, theirs/ours)
}

func pair(ours, theirs, ratio float64) string {
	return fmt.Sprintf("%s / %s, **%.1f×**", figure(ours), figure(theirs), ratio)
}

// figure has about three digits.
func figure(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}
