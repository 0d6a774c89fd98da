package fit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"belay/privacy"
)

func textOf(size int, word privacy.Clean) privacy.Clean {
	for len(word.String()) < size {
		word = privacy.Join(word, word)
	}
	return privacy.Join(privacy.Fixed("start "), word.Slice(0, size), privacy.Fixed(" end"))
}

func TestShortenFreesWhatIsNeededAndKeepsBothEnds(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var texts []*privacy.Clean
		before, spare := 0, 0
		for range 1 + r.IntN(6) {
			text := textOf(r.IntN(9000), privacy.Fixed("x"))
			texts = append(texts, &text)
			before += len(text.String())
			spare += max(0, len(text.String())-Shortest-gapSize)
		}
		needed := r.IntN(spare + 1)
		Shorten(texts, needed)
		after := 0
		for _, text := range texts {
			after += len(text.String())
			if !strings.HasPrefix(text.String(), "start ") || !strings.HasSuffix(text.String(), " end") {
				t.Fatalf("seed %d: a text lost an end", seed)
			}
		}
		if freed := before - after; freed < needed || freed > needed+gapSize*len(texts) {
			t.Fatalf("seed %d: freed %d bytes for %d", seed, freed, needed)
		}
	}
}

func TestACutFallsBetweenWords(t *testing.T) {
	text := textOf(28*200, privacy.Fixed("[REDACTED:abcdefghij] spare "))
	Shorten([]*privacy.Clean{&text}, 3000)
	got := text.String()
	if !strings.Contains(got, "left out") || strings.Count(got, "REDACTED") != strings.Count(got, "[REDACTED:abcdefghij]") {
		t.Errorf("the text is %q", got)
	}
}

func TestTheGaugeLearnsFromTheServer(t *testing.T) {
	var g Gauge
	guessed := g.Room(4096, 0)
	g.Calibrate(2000, 2000)
	counted := g.Room(4096, 0)
	g.RecordOverflow(3000)
	if guessed != 9216 || counted != 3072 || g.Room(0, 0) != 2000 {
		t.Errorf("the room is %d, then %d, then %d", guessed, counted, g.Room(0, 0))
	}
}
