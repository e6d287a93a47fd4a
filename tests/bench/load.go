package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"log"
	"net/http"
	"slices"
	"sync"
	"time"
)

// caller repeats one request on one HTTP/1.1 connection. It shares the cores with the server, so
// it does as little as it can.
type caller struct {
	connection *tls.Conn
	reader     *bufio.Reader
	request    []byte
	response   bytes.Buffer
}

// route is that of the plugin's handler for this request, which is for GeneratePatches unless it says otherwise.
func route(plugin string, body []byte) string {
	if bytes.Contains(body, []byte(`"ValidateTopologyRequest"`)) {
		return "validatetopology/" + plugin + "-validate"
	}
	return "generatepatches/" + plugin + "-generate"
}

func dial(s *server, plugin string, body []byte) *caller {
	_, config := certificates()
	connection := must(tls.Dial("tcp", s.address, config))
	head := fmt.Sprintf("POST /hooks.runtime.cluster.x-k8s.io/v1alpha1/%s?timeout=10s HTTP/1.1\r\n"+
		"Host: %s\r\nContent-Length: %d\r\n\r\n", route(plugin, body), s.address, len(body))
	return &caller{connection: connection, reader: bufio.NewReaderSize(connection, 16<<10), request: append([]byte(head), body...)}
}

// call gives the response, which is valid until the next call. Anything but Success ends the run.
func (c *caller) call() []byte {
	must(c.connection.Write(c.request))
	response := must(http.ReadResponse(c.reader, nil))
	c.response.Reset()
	must(c.response.ReadFrom(response.Body))
	body := c.response.Bytes()
	if response.StatusCode != http.StatusOK || !bytes.Contains(body, []byte(`"status":"Success"`)) {
		log.Panicf("%s: %.500s", response.Status, body)
	}
	return body
}

type measurement struct {
	cpu, p50, p99 time.Duration
	perSecond     float64
	peakMiB       float64
}

// load is one server under one request.
type load struct {
	start       func() *server
	plugin      string
	body        []byte
	connections int
}

// rounds is how often the loads take turns, so that a machine whose speed drifts treats them alike.
const rounds = 6

// measure gives each load a server of its own, warms it up, and keeps each connection busy for the duration.
func measure(loads ...load) []measurement {
	type subject struct {
		*server
		callers   []*caller
		latencies []time.Duration
		elapsed   time.Duration
		before    time.Duration
	}
	subjects := make([]subject, len(loads))
	for i, l := range loads {
		s := &subjects[i]
		s.server = l.start()
		defer s.stop()
		for range l.connections {
			c := dial(s.server, l.plugin, l.body)
			defer c.connection.Close()
			s.callers = append(s.callers, c)
		}
		run(s.callers, *duration/rounds)
		s.before = s.cpu()
	}
	for range rounds {
		for i := range subjects {
			s, began := &subjects[i], time.Now()
			s.latencies = append(s.latencies, run(s.callers, *duration/rounds)...)
			s.elapsed += time.Since(began)
		}
	}
	var measurements []measurement
	for _, s := range subjects {
		slices.Sort(s.latencies)
		count := len(s.latencies)
		measurements = append(measurements, measurement{
			cpu:       (s.cpu() - s.before) / time.Duration(count),
			p50:       s.latencies[count/2],
			p99:       s.latencies[count*99/100],
			perSecond: float64(count) / s.elapsed.Seconds(),
			peakMiB:   s.memory("VmHWM"),
		})
	}
	return measurements
}

// run gives the latencies of at least one call on each connection.
func run(callers []*caller, length time.Duration) []time.Duration {
	end := time.Now().Add(length)
	latencies, failures := make([][]time.Duration, len(callers)), make([]any, len(callers))
	var group sync.WaitGroup
	for i, c := range callers {
		group.Go(func() {
			defer func() { failures[i] = recover() }()
			for more := true; more; more = time.Now().Before(end) {
				began := time.Now()
				c.call()
				latencies[i] = append(latencies[i], time.Since(began))
			}
		})
	}
	group.Wait()
	for _, failure := range failures {
		if failure != nil {
			panic(failure)
		}
	}
	return slices.Concat(latencies...)
}
