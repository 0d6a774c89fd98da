// Package demo starts a small shop and a stand-in Burp on loopback ports, and
// fills the stand-in's history by browsing the shop through it.
package demo

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"belay/internal/demo/shop"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/store"
)

// Demo is a running shop behind a running stand-in.
type Demo struct {
	Burp   *standin.Burp
	Shop   *shop.Shop
	Target httpmsg.Target // the shop's, which is all that the stand-in can reach
	server *http.Server
	alice  *browser
}

// Start starts the shop and the stand-in, and browses the shop as alice and as bob. The scope
// and the only route of the stand-in are the shop.
func Start(o standin.Options) (*Demo, error) { return start(o, shop.New(false)) }

// StartHardened is Start with the shop's twin, which has none of its flaws.
func StartHardened(o standin.Options) (*Demo, error) { return start(o, shop.New(true)) }

func start(o standin.Options, s *shop.Shop) (*Demo, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	d := &Demo{Shop: s}
	d.server = &http.Server{Handler: d.Shop, ReadHeaderTimeout: time.Minute}
	go func() { _ = d.server.Serve(listener) }()
	d.Target, _, err = httpmsg.SplitURL("http://" + address)
	if err == nil {
		o.Scope = []string{d.Target.URL("/")}
		o.Routes = map[string]string{address: address}
		d.Burp, err = standin.Start(o)
	}
	if err != nil {
		return nil, errors.Join(err, d.server.Close())
	}
	if err := d.browse(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Fill pulls the history into a store, and then imports Burp's export of it. That
// makes the scheme certain: while it is a guess, no secret may be sent over plain HTTP.
func (d *Demo) Fill(ctx context.Context, st *store.Store, syncer *ingest.Syncer) error {
	if _, err := syncer.Sync(ctx, nil); err != nil {
		return err
	}
	_, err := ingest.Import(ctx, st, bytes.NewReader(d.Burp.SaveItems(d.Target)), func(string) {})
	return err
}

// Close stops the shop and the stand-in.
func (d *Demo) Close() error { return errors.Join(d.Burp.Close(), d.server.Close()) }
