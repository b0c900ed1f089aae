-- A store of format version 1, whose process was killed during its task's second call.
BEGIN TRANSACTION;
CREATE TABLE modis_format (version BIGINT NOT NULL);
INSERT INTO "modis_format" VALUES(1);
CREATE TABLE modis_tasks (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        message_id TEXT NOT NULL,
        state TEXT NOT NULL,
        status_time BIGINT NOT NULL,
        revision BIGINT NOT NULL,
        holder TEXT NOT NULL,
        lease_until BIGINT NOT NULL,
        takeovers BIGINT NOT NULL,
        content TEXT NOT NULL,
        run TEXT NOT NULL,
        UNIQUE (message_id, owner)
    );
INSERT INTO "modis_tasks" VALUES(1,'01a2aca3-5cc5-73ce-9538-6144341f8db9','token-1','01a2aca3-5cc5-73ce-9538-6145ef00a13f','m1','working',1798192716997,5,'01a2aca3-5cbc-7730-b812-be5964efcf0f',1,0,'{"message":null,"history":[{"messageId":"m1","contextId":"01a2aca3-5cc5-73ce-9538-6145ef00a13f","taskId":"01a2aca3-5cc5-73ce-9538-6144341f8db9","role":"ROLE_USER","parts":[{"text":"old"}]}],"artifacts":[]}','{"version":1,"status":"running","dialect":"openai-chat","messages":[{"content":"old","role":"user"},{"content":null,"role":"assistant","tool_calls":[{"function":{"arguments":"{\"entry\":\"old/0\"}","name":"charge"},"id":"call_1","type":"function"}]},{"content":"done","role":"tool","tool_call_id":"call_1"}],"prompts":[],"open":{"messages":[{"content":null,"role":"assistant","tool_calls":[{"function":{"arguments":"{\"entry\":\"old/1\"}","name":"look"},"id":"call_2","type":"function"}]}],"slots":[{"call":{"id":"call_2","type":"function","function":{"name":"look","arguments":"{\"entry\":\"old/1\"}"}},"stage":{"running":null}}]},"callIds":["call_1","call_2"],"results":[{"call":{"id":"call_1","type":"function","function":{"name":"charge","arguments":"{\"entry\":\"old/0\"}"}},"result":{"name":"charge","ok":true,"content":"done","toolCallId":"call_1","structuredContent":"done","metadata":{}}}],"text":"","stopReason":"tool_calls","turns":2,"usage":{"inputTokens":0,"cachedTokens":0,"outputTokens":0,"turns":2,"toolCalls":2,"children":0,"wallTimeMs":38}}');
CREATE INDEX modis_tasks_by_context ON modis_tasks (context_id, owner, number);
CREATE INDEX modis_tasks_by_owner ON modis_tasks (owner, status_time, id);
CREATE INDEX modis_tasks_active ON modis_tasks (number)
        WHERE state IN ('submitted', 'working');
CREATE INDEX modis_tasks_final ON modis_tasks (status_time)
        WHERE state IN ('completed', 'failed', 'canceled');
COMMIT;
