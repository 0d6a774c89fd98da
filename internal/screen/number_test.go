package screen

import "testing"

func TestNumberSeparatesThousands(t *testing.T) {
	cases := map[int]string{0: "0", 999: "999", 1204: "1,204", -100: "-100", -100_000: "-100,000", 1_000_000: "1,000,000"}
	for n, want := range cases {
		if got := Number(n); got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}
