package privacy

import "testing"

func TestASchemaIsDerivedFromAType(t *testing.T) {
	t.Parallel()
	type arguments struct {
		Name    string            `json:"name"`
		IDs     []int             `json:"ids,omitempty"`
		Headers map[string]string `json:"headers,omitempty"`
	}
	schema, err := SchemaOf[arguments]()
	const want = `{"type":"object","properties":{"name":{"type":"string"},"ids":{"type":"array","items":{"type":"integer"}},` +
		`"headers":{"type":"object"}},"required":["name"]}`
	if err != nil || schema.JSON().String() != want {
		t.Errorf("got %s, %v", schema.JSON(), err)
	}
	if none, err := SchemaOf[struct{}](); err != nil || none.JSON().String() != `{"type":"object","properties":{}}` {
		t.Errorf("with no arguments: %s, %v", none.JSON(), err)
	}
}
