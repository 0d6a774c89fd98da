package detect

import (
	"slices"
	"strings"
	"testing"
)

func TestMergeSortsSpansAndJoinsThoseThatOverlap(t *testing.T) {
	var secrets, hosts List
	secrets.Add(Span{Start: 20, End: 25, Kind: Cookie})
	secrets.Add(Span{Start: 2, End: 8, Kind: Password})
	secrets.Add(Span{Start: 8, End: 10, Kind: Key})
	hosts.Add(Span{Start: 0, End: 4, Kind: Host})
	hosts.Add(Span{Start: 20, End: 25, Kind: Host})
	want := []Span{{Start: 0, End: 8, Kind: Password}, {Start: 8, End: 10, Kind: Key}, {Start: 20, End: 25, Kind: Cookie}}
	if got := slices.Collect(Merge(&hosts, &secrets)); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestKeepJSONValidAdjustsASpan(t *testing.T) {
	for _, c := range []struct{ input, matched, want string }{
		{input: `{"a":"one two"}`, matched: "one", want: "one"},
		{input: `{"ab":"cd"}`, matched: `b":"c`, want: "b c"},
		{input: `{"a":"x\u00e9y"}`, matched: "u00", want: `\u00e9`},
		{input: `{"a":12345}`, matched: "234", want: "bare:12345"},
		{input: `not JSON: 12345`, matched: "234", want: "234"},
	} {
		start := int32(strings.Index(c.input, c.matched))
		span := Span{Start: start, End: start + int32(len(c.matched))}
		var got []string
		for adjusted := range KeepJSONValid([]byte(c.input), slices.Values([]Span{span})) {
			part := string(adjusted.In([]byte(c.input)))
			if adjusted.Flags&BareNumber != 0 {
				part = "bare:" + part
			}
			got = append(got, part)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s in %s becomes %q", c.matched, c.input, got)
		}
	}
}

func TestSpansInCutJSONAreFittedAsInTheWhole(t *testing.T) {
	const whole = `{"a":[123,"b\u00e9\"c",true],"d":"e\\"}`
	for size := 1; size < len(whole); size++ {
		for start := range size {
			span := slices.Values([]Span{{Start: int32(start), End: int32(size)}})
			want := slices.Collect(KeepJSONValid([]byte(whole), span))
			for i := range want {
				want[i].End = min(want[i].End, int32(size))
			}
			if got := slices.Collect(KeepJSONValid([]byte(whole[:size]), span)); !slices.Equal(got, want) {
				t.Errorf("from %d in %s, the spans are %v, not %v", start, whole[:size], got, want)
			}
		}
	}
}
