-- A store with format version 1, and the test client's side of its one grant.
-- client_id: client_x0p9Np1Fxp5Iqpu9QiENtIBbI-UcGGGP7UkGpb0MOz3q1z-NckD163HmGH86Pkavei6fJreHJOKCqBVmwAvoCODeGPtrvW5AdXGLuE4zJ9bAGu6aEDfExzIJfiYsAV1046xCZFt15lUqUAWRf1s9Rjc9lLg9YWc
-- access_token: webmcp_access_7ndq9mOFOUyrKTLrGTe-9w.G8Jmf2LKci9FB1TqYiPTD7IgJ7laPz0gzf1qknfGdMs
-- refresh_token: webmcp_refresh_7ndq9mOFOUyrKTLrGTe-9w.yip1STIdOPzNXaA2qWmXawTrkdF56NdkPkUD1HSgx30.xJJa1LTltQ8BnKu2d4-TyIN-xccN3Zt4Ryp2RBfDwF4
BEGIN TRANSACTION;
CREATE TABLE webmcp_migrations (version BIGINT PRIMARY KEY);
INSERT INTO "webmcp_migrations" VALUES(1);
CREATE TABLE webmcp_records (
        key TEXT PRIMARY KEY NOT NULL,
        user_id TEXT NOT NULL,
        value TEXT NOT NULL,
        expires_at BIGINT NOT NULL
    );
INSERT INTO "webmcp_records" VALUES('sealing-secret','','{"version":1,"data":"uWNG6vFD04ouNiMWsj-DP4rSKsnUTQ0LDfq2wtzkUhI"}',9223372036854775807);
INSERT INTO "webmcp_records" VALUES('grant:7ndq9mOFOUyrKTLrGTe-9w','ann','{"version":1,"data":{"id":"7ndq9mOFOUyrKTLrGTe-9w","user":"ann","authorization":{"client_id":"client_x0p9Np1Fxp5Iqpu9QiENtIBbI-UcGGGP7UkGpb0MOz3q1z-NckD163HmGH86Pkavei6fJreHJOKCqBVmwAvoCODeGPtrvW5AdXGLuE4zJ9bAGu6aEDfExzIJfiYsAV1046xCZFt15lUqUAWRf1s9Rjc9lLg9YWc","client_name":"Test agent","redirect_uri":"https://agent.example/callback","code_challenge":"h3qGfaDqASWD9qpGN6BczBEjABjW05xvNZi6uBdGExw","resource":"https://app.example/mcp","scopes":["read"]},"created_at":1798552383,"expires_at":10798552383,"code_hash":"18y_rv5IGE1wwp2O1KflOzGjCLS1gIJ5JsLc_qa03hA","tokens":{"family":"S8CPUxmbV9wd9gPcYo0rKzSiC-CAzHW5q8b2IR8S3Tg","current":{"access":"HX6mWXVHS1GyaAv0fjkUTMds-4ag5wbB6fxZ-pxc5so","access_expires_at":10798552383,"refresh":"O5mqZpYZptw6LqhAQF6LJhY-2TigrRg6TDKq3LUpIgM"},"previous":null}}}',10798552383);
CREATE INDEX webmcp_records_by_user ON webmcp_records (user_id);
CREATE INDEX webmcp_records_by_expiry ON webmcp_records (expires_at);
COMMIT;
