package store

import (
	"errors"
	"slices"
	"testing"

	"belay/internal/httpmsg"
	"belay/privacy"
)

func TestLearningGoesPastADeletedExchangeAndFindsLaterOnes(t *testing.T) {
	s := openMemory(t)
	add := func(secret string) error {
		_, err := s.Exchanges.Add(t.Context(), httpmsg.Exchange{Request: []byte("GET /?sid=" + secret + " HTTP/1.1\r\n\r\n")})
		return err
	}
	err := errors.Join(add("kept"), add("gone"), s.Sightings.queueNew(t.Context()))
	_, deleting := s.db.pool.ExecContext(t.Context(), `DELETE FROM exchanges WHERE id = 2; DELETE FROM messages WHERE id = 2`)
	err = errors.Join(err, deleting, s.Sightings.Learn(t.Context()), add("later"), s.Sightings.Learn(t.Context()))
	seen, reading := s.Sightings.After(t.Context(), 0)
	var secrets []string
	for _, one := range seen {
		if one.Kind != privacy.Host {
			secrets = append(secrets, one.Spelling)
		}
	}
	err = errors.Join(err, reading)
	if err != nil || !slices.Equal(secrets, []string{"kept", "later"}) {
		t.Errorf("learned %q, %v", secrets, err)
	}
}

func TestLearningIsKeptAndNotRepeated(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	first, err := Open(ctx, dir)
	check(t, err)
	defer func() { _ = first.Close() }()
	for range 3 {
		_, err := first.Exchanges.Add(ctx, httpmsg.Exchange{
			Target:  httpmsg.Target{Host: "a.example", Port: 443, TLS: true},
			Request: []byte("GET /?sid=one HTTP/1.1\r\n\r\n"),
		})
		check(t, err)
	}
	check(t, first.Sightings.Learn(ctx))
	// A second reading would now find another secret.
	_, err = first.db.pool.ExecContext(ctx, `UPDATE messages SET request_inline = ?`, []byte("GET /?sid=two HTTP/1.1\r\n\r\n"))
	check(t, err)

	second, err := Open(ctx, dir)
	check(t, err)
	defer func() { _ = second.Close() }()
	learned := func(value string) []privacy.Sighting {
		check(t, second.Sightings.Learn(ctx))
		salt, err := second.Properties.Get(ctx, Salt)
		check(t, err)
		seen, err := second.Sightings.Of(ctx, privacy.NewKeys(salt).Handle(privacy.Sighting{Spelling: value}))
		check(t, err)
		return seen
	}
	check(t, first.Sightings.Rotate(ctx))
	one, two := learned("one"), learned("two")
	if len(one) != 1 || one[0].Exchange != 1 || one[0].Target.Host != "a.example" || len(two) != 0 {
		t.Errorf("after a restart and a rotation: %+v and %+v", one, two)
	}
	_, err = first.Sockets.NewImporter().Add(ctx, []httpmsg.SocketMessage{{Direction: httpmsg.ToServer, Payload: []byte("hello")}})
	check(t, err)
	_, err = first.db.pool.ExecContext(ctx, `UPDATE socket_messages SET payload = ?`, []byte("sid=three"))
	check(t, err)
	check(t, first.Properties.Set(ctx, rulesVersion, []byte("0")))
	if len(learned("two")) != 1 || len(learned("three")) != 1 {
		t.Error("newer rules did not read the traffic again")
	}
}
