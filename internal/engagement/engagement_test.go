package engagement_test

import (
	"testing"

	"belay/burpapi"
	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/engagement"
)

func open(t *testing.T, burp config.Burp) *engagement.Engagement {
	t.Helper()
	e, err := engagement.Open(t.Context(), engagement.Options{Ephemeral: true, Settings: config.Settings{Burp: burp}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func TestTheReadingSideCannotAct(t *testing.T) {
	e := open(t, config.Burp{URL: "http://127.0.0.1:1"}) // nothing connects
	_, sends := e.Burp.(burpapi.Sender)
	_, controls := e.Burp.(burpapi.Controls)
	_, asks := e.Burp.(burpapi.AI)
	if sends || controls || asks {
		t.Errorf("the source is also a sender (%t), the controls (%t) or the AI (%t)", sends, controls, asks)
	}
}

func TestTheSettingsChooseTheSender(t *testing.T) {
	const unused = "http://127.0.0.1:1"
	for _, c := range []struct {
		burp                   config.Burp
		sender, listener, rest bool
	}{
		{burp: config.Burp{URL: config.BurpOff}},
		{burp: config.Burp{URL: config.BurpOff, Send: "proxy", Proxy: unused}, sender: true, listener: true},
		{burp: config.Burp{URL: unused}, sender: true, rest: true},
		{burp: config.Burp{URL: unused, Send: "proxy", Proxy: unused}, sender: true, listener: true, rest: true},
	} {
		e := open(t, c.burp)
		actions, err := e.BurpActions()
		if err != nil || (actions.Sender != nil) != c.sender || c.sender && actions.Sender.Route().InHistory != c.listener {
			t.Errorf("%+v: the sender is %v, with %v", c.burp, actions.Sender, err)
		}
		for _, there := range []bool{e.Burp != nil, e.Syncer != nil, actions.Controls != nil, e.BurpAI() != nil} {
			if there != c.rest {
				t.Errorf("%+v: got %+v and %+v", c.burp, e, actions)
			}
		}
	}
}

func TestASharedBurpOpensNoSecondStream(t *testing.T) {
	shop, err := demo.Start(standin.Options{Agent: &standin.Agent{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = shop.Close() })
	first, second := open(t, config.Burp{URL: shop.Burp.URL()}), open(t, config.Burp{URL: config.BurpOff})
	second.ShareBurp(first)
	if err := shop.Fill(t.Context(), first.Store, first.Syncer); err != nil {
		t.Fatal(err)
	}
	if count, err := first.Store.Exchanges.Count(t.Context()); count == 0 || err != nil {
		t.Errorf("the demo has filled in %d exchanges, with %v", count, err)
	}
	if err := second.Burp.CheckHistory(t.Context()); err != nil || shop.Burp.Streams() != 1 {
		t.Errorf("%d streams, with %v", shop.Burp.Streams(), err)
	}
}
