/* Lines in the format of pi, for write_json(). */
#ifndef SFS_TESTS_PI_RECORDS_H
#define SFS_TESTS_PI_RECORDS_H

#define HEADER(id) "{'type':'session','version':3,'id':'" id "'}\n"
#define ENTRY(type, id, parent, rest) \
	"{'type':'" type "','id':'" id "','parentId':'" parent "'" rest "}\n"
#define MESSAGE(id, parent, body) ENTRY("message", id, parent, ",'message':{" body "}")
#define SAY(id, parent, text) MESSAGE(id, parent, "'role':'user','content':'" text "'")

#endif
