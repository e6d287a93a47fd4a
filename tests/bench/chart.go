package main

import (
	"fmt"
	"os"
	"strings"
)

type bar struct {
	request      string
	ours, theirs measurement
}

// drawChart shows each of our figures as a share of the peer's.
func drawChart(path string, bars []bar) {
	const left, width, rowHeight, panelWidth = 120, 190, 48, 270
	height := 70 + rowHeight*len(bars)
	var svg strings.Builder
	text := func(x, y float64, style, words string) {
		fmt.Fprintf(&svg, "<text x=\"%.0f\" y=\"%.0f\"%s>%s</text>\n", x, y, style, words)
	}
	draw := func(x, y, length float64, colour, label string) {
		fmt.Fprintf(&svg, "<rect x=\"%.0f\" y=\"%.0f\" width=\"%.1f\" height=\"16\" fill=\"%s\"/>\n", x, y, length, colour)
		text(x+length+5, y+13, "", label)
	}
	const ours, theirs = "#1f6feb", "#afb8c1"
	fmt.Fprintf(&svg, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" font-size=\"13\">\n"+
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n", left+3*panelWidth, height)
	for column, panel := range []struct {
		title string
		value func(measurement) float64
	}{
		{"CPU a request, ms", func(m measurement) float64 { return ms(m.cpu) }},
		{"p99 latency, ms", func(m measurement) float64 { return ms(m.p99) }},
		{"Peak memory, MiB", func(m measurement) float64 { return m.peakMiB }},
	} {
		x := float64(left + column*panelWidth)
		text(x, 22, ` font-weight="bold"`, panel.title)
		for i, b := range bars {
			y, our, their := float64(34+i*rowHeight), panel.value(b.ours), panel.value(b.theirs)
			scale := width / max(our, their)
			draw(x, y, their*scale, theirs, figure(their))
			draw(x, y+18, our*scale, ours, figure(our))
			if column == 0 {
				text(8, y+22, "", b.request)
			}
		}
	}
	legend := float64(height - 28)
	draw(left, legend, 16, theirs, "Cluster API's Go extension")
	draw(left+panelWidth, legend, 16, ours, "capiwasm, a fresh sandbox for each call")
	text(left+2*panelWidth+60, legend+13, "", "At 16 connections")
	check(os.WriteFile(path, []byte(svg.String()+"</svg>\n"), 0o644))
}
