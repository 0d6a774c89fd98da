//go:build linux

package main

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/internal/madeup"
)

// A filterCost is what a program took to read one file.
type filterCost struct {
	cpu        time.Duration
	peak, size int64
}

func (c filterCost) megabytesPerSecond() float64 { return float64(c.size) / 1e6 / c.cpu.Seconds() }
func (c filterCost) memoryOverInput() float64    { return float64(c.peak) / float64(c.size) }

// cheapestRun feeds a file to a program on one core. Noise only ever adds time, so the best run counts.
func cheapestRun(b *testing.B, runs int, path string, args ...string) (best filterCost) {
	for range runs {
		file, err := os.Open(path)
		must(b, err)
		info, err := file.Stat()
		must(b, err)
		command := exec.Command(args[0], args[1:]...)
		command.Stdin = file
		command.Env = append(os.Environ(), "GOMAXPROCS=1", "BELAY_HOME="+filepath.Dir(path))
		forgetPeak(b)
		must(b, command.Run())
		must(b, file.Close())
		state := command.ProcessState
		if cpu := state.UserTime() + state.SystemTime(); best.cpu == 0 || cpu < best.cpu {
			best = filterCost{cpu: cpu, peak: state.SysUsage().(*syscall.Rusage).Maxrss << 10, size: info.Size()}
		}
	}
	return best
}

// streamedFile writes a file without holding its content in memory, since Linux counts this process's peak towards a
// child's.
func streamedFile(b *testing.B, fill func(io.Writer)) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "input"))
	must(b, err)
	out := bufio.NewWriter(file)
	fill(out)
	must(b, out.Flush())
	must(b, file.Close())
	return file.Name()
}

func BenchmarkRedact(b *testing.B) {
	md5sum, belay := program(b, "md5sum"), string(buildRelease(b))
	for _, body := range madeup.Bodies() {
		path := streamedFile(b, func(w io.Writer) { must(b, body.Write(w, 16e6)) })
		for _, mode := range []string{"balanced", "strict"} {
			b.Run(body.Name+"/"+mode, func(b *testing.B) {
				var redacting, hashing filterCost
				for b.Loop() {
					redacting, hashing = cheapestRun(b, 7, path, belay, "redact", "--mode", mode), cheapestRun(b, 7, path, md5sum)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(redacting.megabytesPerSecond(), "MB/s")
				b.ReportMetric(redacting.cpu.Seconds()/hashing.cpu.Seconds(), "x-md5sum")
				b.ReportMetric(redacting.memoryOverInput(), "memory/input")
			})
		}
	}
}

// A hostileShape is a start, then a unit over and over. A ~ in the unit differs each time.
type hostileShape struct{ name, start, unit string }

func (h hostileShape) write(w io.Writer, size int) {
	written, _ := io.WriteString(w, h.start)
	before, after, varies := strings.Cut(h.unit, "~")
	unit := []byte(strings.Repeat(h.unit, 1+4096/len(h.unit)))
	for i := uint64(1); written < size; i++ {
		if varies {
			unit = fmt.Appendf(unit[:0], "%s%012x%s", before, i*0x9e3779b97f4b&(1<<48-1), after)
		}
		_, _ = w.Write(unit) // Flush reports it
		written += len(unit)
	}
}

// nestedIn returns a harmless text under eight layers of an encoding.
func nestedIn(encode func(string) string) string {
	text := `{"note": "a <b> & c"}`
	for range 8 {
		text = encode(text)
	}
	return text + "\n"
}

var hostileShapes = []hostileShape{
	{"endless-line", "", "the quick brown fox "},
	{"endless-word", "", "aB3"},
	{"endless-secret", "token=", "aB3x"},
	{"open-brackets", `{"token":`, `[{"id":`},
	{"nested-percent", "", nestedIn(url.QueryEscape)},
	{"nested-entities", "", nestedIn(html.EscapeString)},
	{"nested-backslashes", "", nestedIn(strconv.Quote)},
	{"nested-base64", "", nestedIn(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) })},
	{"nested-hex", "", nestedIn(func(s string) string { return hex.EncodeToString([]byte(s)) })},
	{"one-deep-stretch", "", "abcdefgh%25252525252525252541"},
	{"tiny-stretches", "", "%41 "},
	{"unclosed-quotes", "", `\"token: a(`},
	{"unclosed-tags", "", `<input name="token" `},
	{"unclosed-cdata", "", "<sig><![CDATA["},
	{"endless-list", "", "<id><secretValue>true</id>"},
	{"spared-values", "", "x token:a,"},
	{"jwt-starts", "", "eyJ-"},
	{"colons", "", "1:"},
	{"address-ranges", "", "10.0.0.1-"},
	{"tiny-secrets", "", "pw=1&"},
	{"tiny-cookies", "Cookie: ", "a;"},
	{"distinct-opaque", "", "Zq8xLp2Vn4~ "},
	{"distinct-mail", "", "a~@b.com "},
	{"full-names", "", `"name":"Aa Bb",`},
	{"captions", "", `"token":"Ab",`},
	{"groups-of-four", "", "1234 "},
	{"distinct-secrets", "", "&sid=~"},
	{"distinct-hosts", "", "http://~.com "},
	{"self-similar-secret", "token=" + strings.Repeat("a1", 1000) + "Z ", "a1"},
}

// BenchmarkRedactHostile reports the time per byte at 160 MB over that at 16 MB as growth.
func BenchmarkRedactHostile(b *testing.B) {
	belay := string(buildRelease(b))
	for _, shape := range hostileShapes {
		b.Run(shape.name, func(b *testing.B) {
			measure := func(runs, size int) filterCost {
				return cheapestRun(b, runs, streamedFile(b, func(w io.Writer) { shape.write(w, size) }), belay, "redact", "--mode", "strict")
			}
			var small, large filterCost
			for b.Loop() {
				small, large = measure(2, 16e6), measure(1, 160e6)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(small.megabytesPerSecond(), "MB/s")
			b.ReportMetric(small.megabytesPerSecond()/large.megabytesPerSecond(), "growth")
			b.ReportMetric(small.memoryOverInput(), "memory/16MB")
			b.ReportMetric(large.memoryOverInput(), "memory/160MB")
		})
	}
}
