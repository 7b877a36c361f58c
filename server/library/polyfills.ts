// Built-ins that Node 20 or 22 lacks. The tsconfig.json in this directory restricts the library to these.
import 'core-js/es/iterator/index.js'
import 'core-js/es/map/group-by.js'
import 'core-js/es/object/group-by.js'
import 'core-js/es/promise/try.js'
import 'core-js/es/promise/with-resolvers.js'
import 'core-js/es/set/index.js'
