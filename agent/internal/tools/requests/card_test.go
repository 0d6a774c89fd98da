package requests_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/tools/tooltest"
	"belay/internal/access"
)

func TestACardNamesTheUserByTheCredentialsThatAreSent(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(t *testing.T, b *tooltest.Bench) {
		cookies := map[string]string{}
		for as, want := range map[string]string{"": "alice", "bob": "bob", "none": access.Nobody} {
			card := b.Denied("exchange_replay", object{"id": 14, "as": as}).Cards[0]
			if got := card.Requests[0].User; got != want || len(card.Warnings) > 0 {
				t.Errorf("as %q, the card names %q and warns %q", as, got, card.Warnings)
			}
			cookies[want] = regexp.MustCompile(`\[STRIPPED:\w+\]`).FindString(card.Requests[0].Masked)
		}
		mixed := b.Denied("exchange_replay", object{"id": 14, "cookies": object{"second_session": cookies["bob"]}}).Cards[0]
		if !slices.Contains(mixed.Warnings, "one request mixes the credentials of alice and bob") {
			t.Errorf("with two users' cookies, the card warns %q", mixed.Warnings)
		}
		inBody := b.Denied("exchange_replay", object{"id": 14, "as": "none", "body": "session=" + cookies["bob"]}).Cards[0]
		if got := inBody.Requests[0].User; got != "" {
			t.Errorf("with a session in the body, the card names %q", got)
		}
		deleting := b.Denied("exchange_replay", object{"id": 14, "method": "DELETE"}).Cards[0]
		b.WantIn(strings.Join(deleting.Warnings, "\n"), "DELETE may change state on the target")
	})
}

// A retest sends again what belay has sent, which has a model's or a check's own values beside the secrets.
func TestAValueOfTheModelsOwnDoesNotLayBareTheSecretsBesideIt(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		for _, own := range []string{"en'probe-7731", "a;b", "../../etc/passwd"} {
			_, result := b.Sends("exchange_replay", object{"id": 14, "cookies": object{"lang": own}})
			card := b.Denied("exchange_replay", object{"id": regexp.MustCompile(`#\d+`).FindString(result)}).Cards[0]
			b.WantNotIn(card.Requests[0].Masked+card.Captured.Masked, b.Demo.Shop.Secrets()...)
			b.WantIn(card.Requests[0].Masked, "[STRIPPED:")
		}
	})
}
