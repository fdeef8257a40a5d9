package protocol

import (
	"errors"
	"fmt"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// The causes with which a request's context ends.
var (
	errWithdrawn    = errors.New("the client cancelled the request")
	errShuttingDown = errors.New("toolcrib is shutting down")
)

// Errorf makes a JSON-RPC error.
func Errorf(code int64, format string, args ...any) *catalog.RPCError {
	return &catalog.RPCError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// UnknownMethod is the error for a method that is not served.
func UnknownMethod(method string) *catalog.RPCError {
	return Errorf(catalog.RPCMethodNotFound, "there is no method %q", catalog.Clip(method, 100))
}

func unsupportedVersion(requested string) *catalog.RPCError {
	requested = catalog.Clip(requested, 100)
	err := Errorf(wire.CodeUnsupportedVersion, "protocol version %q is not supported", requested)
	err.Data = catalog.JSON(map[string]any{"supported": wire.Versions(), "requested": requested})
	return err
}

// rpcError words any error for a client of the given generation.
func rpcError(err error, modern bool) *catalog.RPCError {
	if known, ok := errors.AsType[*catalog.RPCError](err); ok {
		if modern && known.Code == wire.CodeResourceNotFound {
			return &catalog.RPCError{Code: catalog.RPCInvalidParams, Message: known.Message, Data: known.Data}
		}
		return known
	}
	code := int64(catalog.RPCInternalError)
	if kind := catalog.CodeOf(err); kind == catalog.Invalid || kind == catalog.NotFound {
		code = catalog.RPCInvalidParams
	}
	worded := &catalog.RPCError{Code: code, Message: catalog.Explain(err)}
	if known, ok := errors.AsType[*catalog.Error](err); ok && len(known.Data) > 0 {
		worded.Data = catalog.JSON(known.Data)
	}
	return worded
}
