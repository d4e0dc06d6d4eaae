"""Makes the requests on standard input with one session, and prints what came of each."""
import base64, json, sys
import requests

session = requests.Session()


def attempt(request):
    try:
        body = open(request["bodyFile"], "rb").read() if "bodyFile" in request else None
        response = session.request(request["method"], request["url"], headers=request["headers"], data=body, timeout=20)
        return {
            "status": response.status_code,
            "reason": response.reason,
            "headers": list(response.raw.headers.items()),
            "body": base64.b64encode(response.content).decode(),
        }
    except requests.RequestException as error:
        return {"error": str(error)}


print(json.dumps([attempt(request) for request in json.load(sys.stdin)]))
